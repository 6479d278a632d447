import re

import pytest

from trueup.demo import alerts, code
from trueup.demo.description import load_platform
from trueup.tables.wiring import CodeMetric, LibraryUse, OptionalInjection

TYPES = """
    export interface Shape { a(): void }
    export type Alias = { a(): void };
    export class Meter {}
    export const METER = Symbol('meter');
"""


@pytest.mark.parametrize(
    ("parameter", "providers", "expected"),
    [
        ("m?: Shape", "Meter", ("interface", None)),
        ("m: Alias | undefined", "Meter", ("type alias", None)),
        ("m?: Meter", "Meter", ("class", "provided")),
        ("m?: Meter", "", ("class", "missing")),
        ("m?: Meter", "{ provide: METER, useClass: Meter }", ("class", "missing")),
        ("@Inject(METER) m?: Shape", "{ provide: METER, useClass: Meter }", ("token", "provided")),
        ("@Inject(METER) m?: Shape", "Meter", ("token", "missing")),
        ("@Inject('m') m?: Shape", "{ provide: 'm', useValue: 1 }", ("token", "provided")),
        ("@Inject(forwardRef(() => Meter)) m?: Shape", "...[Meter]", ("token", "provided")),
        ("m?: Meter", "...(on ? [Meter] : [])", ("class", "unknown")),
        ("m?: Meter", "...discover()", ("class", "unknown")),
        ("@InjectMetric('a') m?: Shape", "", ("token", "unknown")),
        ("m?: Foreign", "", ("unknown", "unknown")),
    ],
)
def test_optional_dependencies(rows_of, parameter, providers, expected):
    imports = (
        "import { Optional } from '@nestjs/common';\nimport { Shape, Alias, Meter, METER } from './types';\n"
    )
    files = {
        "types.ts": TYPES,
        "bus.ts": f"{imports}export class Bus {{ constructor(@Optional() {parameter}) {{}} }}",
        "app.ts": f"{imports}@Module({{ providers: [Bus, {providers}] }})\nexport class AppModule {{}}",
    }
    assert [(row.injected_by, row.provision) for row in rows_of(files, OptionalInjection)] == [expected]


def test_each_service_must_provide_a_librarys_dependency(rows_of):
    app = "import { Bus, Meter } from 'bus';\n@Module({ providers: [%s] })\nexport class AppModule {}"
    files = {
        "libs/bus/package.json": '{"name": "bus"}',
        "libs/bus/bus.ts": "import { Optional } from '@nestjs/common';\nexport class Meter {}\n"
        "export class Bus { @Optional() @Inject() meter: Meter; }",
        "apps/a/app.ts": app % "Meter, Bus",
        "apps/b/app.ts": app % "Bus",
        "apps/c/app.ts": "export class AppModule {}",
    }
    found = {row.service: row.provision for row in rows_of(files, OptionalInjection)}
    assert found == {"a": "provided", "b": "missing"}


JAVA = "import io.micrometer.core.instrument.*;\nclass A { void a() { %s; } }"
GO = 'package a\nimport "github.com/prometheus/client_golang/prometheus"\nconst ns = "shop"\nvar a = %s\n'


@pytest.mark.parametrize(
    ("path", "text", "exposed"),
    [
        ("a.ts", "import c from 'prom-client';\nconst P = 'a_';\nnew c.Gauge({ name: `${P}b` });", "a_b"),
        ("a.ts", "import { Counter } from 'prom-client';\nnew Counter<string>({ name: pick() });", ""),
        (
            "a.ts",
            "meter.createHistogram('a.b', { unit: 's' });",
            "a_b_seconds_bucket a_b_seconds_sum a_b_seconds_count",
        ),
        ("A.java", JAVA % 'Counter.builder("a.b").baseUnit("bytes").register(r)', "a_b_bytes_total"),
        ("A.java", JAVA % 'registry.gauge("a.b", 1)', "a_b"),
        (
            "A.kt",
            'import io.micrometer.core.instrument.Counter\nval a = registry.counter("a.b")\n',
            "a_b_total",
        ),
        (
            "a.py",
            "from prometheus_client import Counter\nCounter('b', 'h', namespace='a')\nCounter(xs)",
            "a_b_total",
        ),
        ("a.py", "meter.create_up_down_counter('a.b', unit='{job}')", "a_b"),
        (
            "a.go",
            GO
            % 'prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: ns, Subsystem: "a", Name: "b"}, nil)',
            "shop_a_b",
        ),
        (
            "A.cs",
            'using Prometheus;\nclass A { Counter a = Metrics.CreateCounter("a_total", "h"); }',
            "a_total",
        ),
        ("A.cs", 'class A { void B() { meter.CreateCounter<long>("a.b", "By"); } }', "a_b_bytes_total"),
    ],
)
def test_metric_names(rows_of, path, text, exposed):
    assert [row.exposed for row in rows_of({path: text}, CodeMetric)] == [exposed.split()]


@pytest.mark.parametrize(
    ("source", "build", "needs", "own"),
    [
        ("a.ts", "package.json", '{"dependencies": {"lib": "workspace:*"}}', '{"name": "lib"}'),
        ("A.java", "build.gradle", "implementation project(':lib')", ""),
        (
            "A.java",
            "pom.xml",
            "<artifactId>app</artifactId><dependency><artifactId>x</artifactId>",
            "<artifactId>x<",
        ),
        ("A.cs", "p.csproj", r'<ProjectReference Include="..\lib\p.csproj" />', ""),
        ("a.go", "go.mod", "module x/app\nrequire x/lib v0.1.0", "module x/lib"),
    ],
)
def test_library_uses(rows_of, source, build, needs, own):
    files = {f"app/{build}": needs, f"lib/{build}": own, f"app/{source}": "", f"lib/{source}": ""}
    assert [(row.service, row.library) for row in rows_of(files, LibraryUse)] == [("app", "lib")]


def test_the_demos_library_defines_the_alerts_metrics_and_never_gets_them(rows_of):
    platform = load_platform()
    files = code.files(platform, platform.clock)
    queried = set(re.findall(r"messaging_\w+", alerts.files(platform, platform.clock)[alerts.RULE_FILE]))
    assert queried <= {name for row in rows_of(files, CodeMetric) for name in row.exposed}
    assert [row.injected_by for row in rows_of(files, OptionalInjection)] == ["interface"] * 17
