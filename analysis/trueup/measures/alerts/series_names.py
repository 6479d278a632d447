"""The series that Prometheus stores for one metric."""

HISTOGRAM_SUFFIXES = ("_bucket", "_sum", "_count")
SUFFIXES_BY_TYPE = {"histogram": HISTOGRAM_SUFFIXES, "summary": ("", "_sum", "_count")}
