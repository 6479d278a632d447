"""A web service with OpenTelemetry's own instrumentation: `slow_service.py PORT METRICS SECONDS`.

Each request to it calls its own `/upstream`, which takes that many seconds.
"""

import os
import sys
import time
import urllib.request
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

from opentelemetry import metrics
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.instrumentation.urllib import URLLibInstrumentor
from opentelemetry.instrumentation.wsgi import OpenTelemetryMiddleware
from opentelemetry.sdk.metrics import MeterProvider
from prometheus_client import start_http_server


class Threaded(ThreadingMixIn, WSGIServer):
    request_queue_size = 256


def serve(port, metrics_port, seconds):
    def application(environ, start_response):
        if environ["PATH_INFO"] == "/upstream":
            time.sleep(seconds)
        else:
            urllib.request.urlopen(f"http://127.0.0.1:{port}/upstream").read()
        start_response("200 OK", [])
        return [b""]

    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "http"
    metrics.set_meter_provider(MeterProvider([PrometheusMetricReader()]))
    URLLibInstrumentor().instrument()
    start_http_server(metrics_port, "127.0.0.1")
    make_server("127.0.0.1", port, OpenTelemetryMiddleware(application), Threaded).serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
