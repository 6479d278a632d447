"""Ways to deploy a chart or an overlay. Each has a folder, a namespace and a workload of its own name.

In each, one line holds `SEED`. It is the line that wins, so changing it must be reported there.
"""
# ruff: noqa: E501 - a command or a line of YAML reads best whole.

import textwrap
from dataclasses import dataclass, field

SEED, CHANGED = "1717", "1919"
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels:
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
    app.kubernetes.io/version: {{ .Values.image.tag | quote }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: {{ .Release.Name }} }}
  template:
    metadata:
      labels: {app: {{ .Release.Name }} }
      annotations:
        revision: {{ .Release.Revision | quote }}
        checksum/config: {{ include (print .Template.BasePath "/others.yaml") . | sha256sum | trunc 8 | quote }}
    spec:
      terminationGracePeriodSeconds: {{ .Values.grace }}
      containers:
        - name: app
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          env:
            - {name: HOME_URL, value: "http://{{ .Release.Name }}.{{ .Release.Namespace }}"}
            - {name: COLOUR, value: {{ .Values.colour | default "none" | quote }} }
            {{- if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}
            - {name: HAS_BUDGETS, value: "yes"}
            {{- end }}
            {{- if .Capabilities.APIVersions.Has "route.openshift.io/v1" }}
            - {name: HAS_ROUTES, value: "yes"}
            {{- end }}
            {{- if semverCompare "<1.35-0" .Capabilities.KubeVersion.Version }}
            - {name: IS_OLDER, value: "yes"}
            {{- end }}
          resources: {{ toJson .Values.resources }}
"""
OTHERS = """\
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }} }
spec:
  selector: {app: {{ .Release.Name }} }
  ports: [{name: http, port: {{ .Values.port }} }]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {MODE: {{ .Values.mode }} }
"""
VALUES = """\
replicas: 1
grace: 30
port: 80
mode: slow
colour: blue
image: {repository: images.example/app, tag: "1.0"}
resources: {limits: {memory: 1Gi}}
"""
PLAIN = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      terminationGracePeriodSeconds: 30
      containers:
        - {name: app, image: "images.example/app:1"}
"""
SEEDED_PLAIN = PLAIN.replace(": 30", f": {SEED}")
GRACE = f"grace: {SEED}\n"


def chart(folder="chart", name="NAME"):
    return {
        f"{folder}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.2.0\n",
        f"{folder}/values.yaml": VALUES,
        f"{folder}/templates/deployment.yaml": DEPLOYMENT,
        f"{folder}/templates/others.yaml": OTHERS,
    }


@dataclass(frozen=True)
class Layout:
    name: str
    files: dict
    # Run in its folder, as its owners would deploy it.
    deploy: str = ""
    # What holds the seeded value.
    kind: str = "Deployment"
    variables: dict = field(default_factory=lambda: {"SHA": "a1b2c3", "ENV": "prod"})

    def written(self, url=""):
        return {
            f"{self.name}/{path}".replace("NAME", self.name): self.fill(text).replace("REPOSITORY", url)
            for path, text in self.files.items()
        }

    def fill(self, text):
        return (
            textwrap.dedent(text)
            .lstrip("\n")
            .replace("_NAME", "\0")
            .replace("NAME", self.name)
            .replace("\0", "_NAME")
        )


UPGRADE = "helm upgrade --install NAME chart -n NAME"
HELM = [
    Layout(
        "script",
        chart()
        | {
            "values-prod.yaml": GRACE,
            "values-qa.yaml": "grace: 5",
            "deploy.sh": f'{UPGRADE} -f "values-$ENV.yaml" \\\n  --set image.tag="$SHA"',
        },
        "sh deploy.sh && SHA=d4e5f6 sh deploy.sh",
    ),
    Layout(
        "makefile",
        chart("helm/app")
        | {
            "helm/common.yaml": "grace: 3\nreplicas: 2",
            "helm/prod.yaml": GRACE,
            "Makefile": "RELEASE := NAME\nENV ?= qa\ndeploy:\n\thelm upgrade -i $(RELEASE) helm/app --namespace=$(RELEASE) -f helm/common.yaml -f helm/$(ENV).yaml --set-string image.tag=$(shell echo $$SHA)\n",
        },
        "make deploy",
    ),
    Layout(
        "workflow",
        chart()
        | {
            "values-prod.yaml": "grace: 3",
            "../.github/workflows/NAME.yml": f"""
                env: {{RELEASE: NAME}}
                jobs:
                  deploy:
                    environment: prod
                    steps:
                      - working-directory: NAME
                        run: |
                          helm upgrade --install ${{{{ env.RELEASE }}}} ./chart --wait --timeout 5m \\
                            --namespace ${{{{ secrets.SPACE }}}} --values values-prod.yaml \\
                            --set image.tag=${{{{ github.sha }}}},replicas=${{{{ vars.COUNT }}}} \\
                            --set grace={SEED}
            """,
        },
        f"{UPGRADE} -f values-prod.yaml --set image.tag=$SHA,replicas=4 --set grace={SEED}",
    ),
    Layout(
        "gitlab",
        chart()
        | {
            "envs/prod/values.yaml": f"port: {SEED}",
            ".gitlab-ci.yml": """
                deploy:
                  variables: {STAGE: prod}
                  script:
                    - helm upgrade --install NAME chart -n NAME -f envs/$STAGE/values.yaml --set image.tag=$CI_COMMIT_SHA
            """,
        },
        f"{UPGRADE} -f envs/prod/values.yaml --set image.tag=$SHA",
        "Service",
    ),
    Layout(
        "unseen-pipeline",
        chart(name="shop-unseen")
        | {"chart/values.yaml": VALUES.replace('"1.0"', "app_version"), "values-prod.yaml": GRACE},
        f"{UPGRADE} -f values-prod.yaml --set image.tag=$SHA",
    ),
    Layout(
        "shared-chart",
        chart("library/generic", "generic")
        | {
            "app/Chart.yaml": "apiVersion: v2\nname: NAME\nversion: 0.1.0\ndependencies: [{name: generic, version: '1.2', repository: 'https://charts.example'}]",
            "app/values-prod.yaml": f"generic:\n  replicas: 2\n  {GRACE}",
        },
        "cp -r app $TMPDIR/app && mkdir $TMPDIR/app/charts && cp -r library/generic $TMPDIR/app/charts && helm install NAME $TMPDIR/app -n NAME -f app/values-prod.yaml",
    ),
    Layout(
        "remote-chart",
        chart("mirror/web", "web")
        | {
            "prod.yaml": GRACE,
            "deploy.sh": "helm upgrade --install NAME company/web --version ^1.1 -n NAME -f prod.yaml",
        },
        "helm install NAME mirror/web -n NAME -f prod.yaml",
    ),
    Layout("configured", chart() | {"eu.yaml": GRACE}, f"{UPGRADE} -f eu.yaml --set replicas=3,colour=red"),
]
CONFIG = """
[[release]]
chart = "repo/configured/chart"
env = "prod"
name = "configured"
values = ["repo/configured/eu.yaml"]
set = { replicas = 3 }
set_at_deploy = ["colour"]
"""

RELEASE = "releases:\n  - name: NAME\n    namespace: NAME\n    chart: ./chart\n"
STAGES = "environments:\n  qa: {}\n  prod: {}\n---\n"
SYNC = "helmfile -e prod sync"
HELMFILE = [
    Layout(
        "inline",
        chart() | {"helmfile.yaml": f"{STAGES}{RELEASE}    values:\n      - replicas: 2\n      - {GRACE}"},
        SYNC,
    ),
    Layout(
        "state-values",
        chart()
        | {
            "helmfile.yaml.gotmpl": f"environments:\n  qa: {{values: [common.yaml]}}\n  prod: {{values: [common.yaml, prod.yaml]}}\n---\n{RELEASE}    values: [app.yaml.gotmpl]\n",
            "common.yaml": "app: {grace: 5, count: 2}",
            "prod.yaml": f"app:\n  {GRACE}",
            "app.yaml.gotmpl": """
                {{- if eq .Environment.Name "prod" }}
                replicas: {{ .Values | get "app.count" 9 }}
                {{- end }}
                colour: {{ .Values | get "app.colour" "green" }}-{{ .Release.Name }}
                grace: {{ .Values.app.grace }}
                image:
                  tag: {{ requiredEnv "SHA" }}
            """,
        },
        SYNC,
    ),
    Layout(
        "bases",
        chart()
        | {
            "stages.yaml": "environments:\n  prod:\n    values: [{NAME-unused: 1, app: {enabled: true}, old: {enabled: false}}]",
            "helmfile.yaml.gotmpl": """
                bases: [stages.yaml]
                ---
                templates:
                  usual:
                    chart: ./chart
                    namespace: NAME
                    missingFileHandler: Warn
                    values:
                      - config/{{`{{ .Release.Name }}`}}/absent.yaml
                      - config/{{`{{ .Release.Name }}`}}/{{ .Environment.Name }}.yaml
                releases:
                  - {name: NAME, condition: app.enabled, inherit: [{template: usual}]}
                  - {name: NAME-old, condition: old.enabled, inherit: [{template: usual}]}
                  - {name: NAME-gone, installed: false, inherit: [{template: usual}]}
            """,
            "config/NAME/prod.yaml": GRACE,
        },
        SYNC,
    ),
    Layout(
        "nested",
        chart("apps/chart")
        | {
            "helmfile.yaml": f"{STAGES}helmfiles:\n  - path: apps/*.gotmpl\n    values: [{{count: 3}}]",
            "apps/app.yaml.gotmpl": f"{STAGES}{RELEASE}    values:\n      - replicas: {{{{ .Values.count }}}}\n    set:\n      - name: grace\n        value: {SEED}\n",
        },
        SYNC,
    ),
    Layout(
        "variables",
        chart()
        | {
            "helmfile.yaml": f"{STAGES}{RELEASE}    values: [app.yaml.gotmpl]",
            "colour.txt": "red",
            "app.yaml.gotmpl": f'{{{{ if env "SHA" }}}}\nimage:\n  tag: {{{{ env "SHA" }}}}\n{{{{ end }}}}\nreplicas: {{{{ env "COUNT" | default 2 }}}}\ncolour: {{{{ readFile "colour.txt" }}}}\n{GRACE}',
        },
        f"COUNT=5 {SYNC}",
    ),
    Layout(
        "folder",
        chart()
        | {
            "helmfile.d/10-app.yaml": f"{STAGES}{RELEASE.replace('./', '../')}    values: [../values/a.yaml, ../values/b.yaml]",
            "values/a.yaml": "mode: fast",
            "values/b.yaml": f"mode: m{SEED}",
        },
        SYNC,
        "ConfigMap",
    ),
]


def flux(kind, spec):
    group = "helm.toolkit.fluxcd.io/v2" if kind == "HelmRelease" else "kustomize.toolkit.fluxcd.io/v1"
    source = "sourceRef: {kind: GitRepository, name: flux-system}"
    spec = textwrap.indent(textwrap.dedent(spec).strip("\n").replace("SOURCE", source), "  ")
    return {
        "clusters/prod/app.yaml": f"apiVersion: {group}\nkind: {kind}\nmetadata: {{name: NAME, namespace: NAME}}\nspec:\n  interval: 1m\n{spec}\n"
    }


FOLDER = "path: ./NAME/app\nprune: true\ntargetNamespace: NAME\nSOURCE\n"
BUILD = "flux build kustomization NAME -n NAME --dry-run --path app --kustomization-file clusters/prod/app.yaml | kubectl apply -f -"
OVERLAY = {"app/kustomization.yaml": "resources: [app.yaml]", "app/app.yaml": PLAIN}
GRACE_PATCH = f"""\
patches:
  - target: {{kind: Deployment}}
    patch: |
      - op: replace
        path: /spec/template/spec/terminationGracePeriodSeconds
        value: {SEED}
"""
FLUX = [
    Layout(
        "flux-patches",
        OVERLAY
        | flux("Kustomization", FOLDER + GRACE_PATCH + "images: [{name: images.example/app, newTag: '2'}]"),
        BUILD,
    ),
    Layout(
        "flux-metadata",
        OVERLAY
        | flux(
            "Kustomization",
            f"{FOLDER}commonMetadata:\n  labels:\n    team: t{SEED}\n  annotations: {{tier: gold}}",
        ),
        BUILD,
    ),
    Layout(
        "flux-variables",
        {"app/app.yaml": SEEDED_PLAIN.replace("app:1", "app:${TAG:=0}")}
        | flux("Kustomization", FOLDER + "postBuild: {substitute: {TAG: v3}}"),
        BUILD,
    ),
    # No command of Flux renders a HelmRelease, so Helm is given what its controllers would give it.
    Layout(
        "flux-revision",
        chart()
        | flux(
            "HelmRelease",
            f"chart: {{spec: {{chart: ./NAME/chart, reconcileStrategy: Revision, SOURCE}}}}\nvalues:\n  {GRACE}",
        ),
        f"helm package chart --version 1.2.0+a1b2c3d4e5f6 -d $TMPDIR && helm install NAME $TMPDIR/NAME-*.tgz -n NAME --set grace={SEED}",
    ),
    Layout(
        "flux-values-files",
        chart()
        | {"chart/prod.yaml": VALUES.replace("colour: blue\n", "").replace("30", SEED)}
        | flux(
            "HelmRelease",
            "chart: {spec: {chart: ./NAME/chart, valuesFiles: [./NAME/chart/prod.yaml], SOURCE}}",
        ),
        "cp -r chart $TMPDIR/c && cp chart/prod.yaml $TMPDIR/c/values.yaml && helm package $TMPDIR/c --version 1.2.0+1 -d $TMPDIR && helm install NAME $TMPDIR/NAME-*.tgz -n NAME",
    ),
]


def application(source, key="source"):
    here = "repoURL: REPOSITORY\ntargetRevision: main"
    lines = textwrap.dedent(source).strip("\n").split("\n")
    source = "\n".join(
        line.replace("HERE", here.replace("\n", "\n" + " " * line.find("HERE"))) for line in lines
    )
    return {
        "prod/application.yaml": f"""\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: NAME, namespace: argocd}}
spec:
  project: default
  destination: {{server: "https://kubernetes.default.svc", namespace: NAME}}
  syncPolicy: {{automated: {{}}, syncOptions: [CreateNamespace=true]}}
  {key}:
{textwrap.indent(source, "    ")}
"""
    }


CHART = "HERE\npath: NAME/chart\n"
ARGO = [
    Layout(
        "value-files",
        chart()
        | {"chart/values-prod.yaml": GRACE}
        | application(CHART + "helm: {valueFiles: [values-prod.yaml]}"),
    ),
    Layout(
        "parameters",
        chart()
        | application(f"""{CHART}helm:
  values: |
    replicas: 2
    {GRACE}  parameters:
    - {{name: colour, value: $ARGOCD_APP_NAME-$$x}}
    - {{name: image.tag, value: $ARGOCD_APP_REVISION}}"""),
    ),
    Layout(
        "globs",
        chart()
        | {"chart/layers/a.yaml": "grace: 1\nreplicas: 2", "chart/layers/b.yaml": GRACE}
        | application(CHART + "helm: {valueFiles: ['layers/*.yaml']}"),
    ),
    Layout(
        "own-versions",
        chart()
        | application(
            f"{CHART}helm:\n  kubeVersion: 1.35.0\n  apiVersions: [route.openshift.io/v1]\n  valuesObject:\n    {GRACE}"
        ),
    ),
    Layout(
        "helm-override",
        chart()
        | {
            "chart/.argocd-source.yaml": "helm: {values: 'replicas: 3', parameters: [{name: colour, value: red}]}",
            "chart/.argocd-source-NAME.yaml": f"helm:\n  parameters:\n    - name: grace\n      value: '{SEED}'",
        }
        | application(CHART + "helm: {parameters: [{name: port, value: '81'}]}"),
    ),
    Layout(
        "image-override",
        OVERLAY
        | {"app/.argocd-source-NAME.yaml": f"kustomize:\n  images:\n    - images.example/app:{SEED}"}
        | application("HERE\npath: NAME/app"),
    ),
    Layout(
        "both", chart("app") | OVERLAY | {"app/app.yaml": SEEDED_PLAIN} | application("HERE\npath: NAME/app")
    ),
    Layout(
        "last-source",
        {"one/app.yaml": PLAIN.replace("app:1", "app:0"), "two/app.yaml": SEEDED_PLAIN}
        | application("- HERE\n  path: NAME/one\n- HERE\n  path: NAME/two", "sources"),
    ),
    Layout(
        "lent-values",
        chart()
        | {"settings/prod.yaml": GRACE}
        | application(
            "- HERE\n  path: NAME/chart\n  helm: {valueFiles: [$values/NAME/settings/prod.yaml]}\n- HERE\n  ref: values",
            "sources",
        ),
    ),
]
