"""A throwaway control plane: etcd and kube-apiserver. No kubelet runs, so tests write pod status."""

import itertools
import json
import secrets
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.lab.programs import program
from tests.lab.servers import Server, free_ports, local_session
from trueup.collectors.cluster.rows.objects import plural_of

CONTEXT = "lab"
RBAC = "rbac.authorization.k8s.io"
# The API server reads its tokens once, so users are made ahead and given their rights later.
SPARE_USERS = 200


@dataclass(frozen=True)
class User:
    name: str
    token: str


class Cluster:
    """`kubeconfig` is the admin's, with one context named `lab`. Tests share it: use `new_namespace`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        etcd_port, peer_port, api_port = free_ports(3)
        self.url = f"https://127.0.0.1:{api_port}"
        self._etcd_url = f"http://127.0.0.1:{etcd_port}"
        self._certificate = self.folder / "certs" / "apiserver.crt"
        self._numbers = itertools.count(1)
        self._spare_users = [User(f"user-{n}", secrets.token_hex(16)) for n in range(SPARE_USERS)]
        self._admin = User("admin", secrets.token_hex(16))
        self._session = local_session()
        self._session.verify = str(self._certificate)
        self._session.headers["Authorization"] = f"Bearer {self._admin.token}"
        self._etcd = self._etcd_server(f"http://127.0.0.1:{peer_port}")
        self._api = self._api_server(api_port)
        self.kubeconfig = self.write_kubeconfig({"token": self._admin.token})

    def _etcd_server(self, peer_url):
        flags = {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": self._etcd_url,
            "advertise-client-urls": self._etcd_url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"default={peer_url}",
            "heartbeat-interval": 10,
            "election-timeout": 100,
        }
        return self._server("etcd", flags, f"{self._etcd_url}/health")

    def _api_server(self, port):
        key, tokens = self.folder / "accounts.key", self.folder / "tokens.csv"
        subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        lines = [f"{user.token},{user.name},{user.name}" for user in self._spare_users]
        tokens.write_text("\n".join([f"{self._admin.token},admin,admin,system:masters", *lines]))
        flags = {
            "etcd-servers": self._etcd_url,
            "bind-address": "127.0.0.1",
            "secure-port": port,
            # A loopback advertise address is accepted only with the endpoint reconciler off.
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "cert-dir": self._certificate.parent,
            "token-auth-file": tokens,
            "authorization-mode": "RBAC",
            "anonymous-auth": "false",
            "service-account-issuer": self.url,
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-cluster-ip-range": "10.96.0.0/16",
            # `kubectl logs` must reach a node whose name does not resolve.
            "kubelet-preferred-address-types": "InternalIP",
            "disable-admission-plugins": "ServiceAccount",
            # Without the cache, compacting etcd expires list pages as time does in a real cluster.
            "watch-cache": "false",
        }
        return self._server("kube-apiserver", flags, f"{self.url}/readyz", self._session)

    def _server(self, name, flags, ready_url, session=None):
        command = [program(name), *(f"--{flag}={value}" for flag, value in flags.items())]
        return Server(command, ready_url=ready_url, log=self.folder / f"{name}.log", session=session)

    def __enter__(self):
        self._etcd.start()
        try:
            self._api.start()
        except BaseException:
            self._etcd.stop()
            raise
        return self

    def __exit__(self, *_error):
        self._api.stop()
        self._etcd.stop()

    @contextmanager
    def stopped(self):
        """Take the API server down for a block. It comes back on the same port with the same objects."""
        self._api.stop()
        try:
            yield
        finally:
            self._api.start()

    def request(self, method, path, body=None, **options):
        response = self._session.request(method, self.url + path, json=body, timeout=30, **options)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def apply(self, *objects):
        """Create or update objects, and write the `status` of those that carry one. Returns the last."""
        for obj in objects:
            path = _path_of(obj)
            metadata = {k: v for k, v in obj["metadata"].items() if k not in ("uid", "creationTimestamp")}
            stored = self._apply(path, {**obj, "metadata": metadata})
            if "status" in obj:
                merge = {"Content-Type": "application/merge-patch+json"}
                stored = self.request("PATCH", f"{path}/status", {"status": obj["status"]}, headers=merge)
        return stored

    def _apply(self, path, obj):
        headers = {"Content-Type": "application/apply-patch+yaml"}
        body = {key: value for key, value in obj.items() if key != "status"}
        return self.request(
            "PATCH", path, body, headers=headers, params={"fieldManager": "lab", "force": "true"}
        )

    def define(self, api_version, *kinds):
        """Serve custom kinds, with any fields."""
        group, version = api_version.split("/")
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        for kind in kinds:
            spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural_of(kind)}}
            spec["versions"] = [{"name": version, "served": True, "storage": True, "schema": schema}]
            about = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
            self.apply(about | {"metadata": {"name": f"{plural_of(kind)}.{group}"}, "spec": spec})
        self.kubectl("wait", "crd", "--all", "--for=condition=Established")

    def new_namespace(self):
        name = f"lab-{next(self._numbers)}"
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        return name

    def restricted(self, resources, *, namespace=None, context_namespace=None):
        """The kubeconfig of a new user who may only list `resources`, everywhere or in one namespace."""
        user = self._spare_users.pop()
        role = "Role" if namespace else "ClusterRole"
        metadata = {"name": user.name, **({"namespace": namespace} if namespace else {})}
        common = {"apiVersion": f"{RBAC}/v1", "metadata": metadata}
        rule = {"apiGroups": ["*"], "resources": list(resources), "verbs": ["get", "list"]}
        binding = {
            "roleRef": {"apiGroup": RBAC, "kind": role, "name": user.name},
            "subjects": [{"apiGroup": RBAC, "kind": "User", "name": user.name}],
        }
        self.apply({**common, "kind": role, "rules": [rule]}, {**common, "kind": f"{role}Binding", **binding})
        self._wait_for_access(user, resources[0], namespace)
        return self.write_kubeconfig({"token": user.token}, namespace=context_namespace)

    def _wait_for_access(self, user, resource, namespace):
        """The authorizer learns of a binding a moment after it is stored."""
        attributes = {"verb": "list", "resource": resource, "namespace": namespace}
        review = {"spec": {"user": user.name, "resourceAttributes": attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        assert any(self.request("POST", path, review)["status"]["allowed"] for _ in range(2000))

    def write_kubeconfig(self, credentials, *, namespace=None):
        path = self.folder / f"kubeconfig-{next(self._numbers)}.json"
        server = {"server": self.url, "certificate-authority": str(self._certificate)}
        path.write_text(json.dumps(kubeconfig_of(server, credentials, namespace)))
        return path

    def kubectl(self, *arguments, stdin=None):
        own = ["--kubeconfig", self.kubeconfig, "--cache-dir", self.folder / "kubectl-cache"]
        command = [program("kubectl"), *own, "--request-timeout=30s", *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def expire_list_pages(self):
        """Compact etcd, so that every `continue` token handed out so far answers 410."""
        self.new_namespace()
        revision = self.request("GET", "/api/v1/namespaces?limit=1")["metadata"]["resourceVersion"]
        command = [program("etcdctl"), "--endpoints", self._etcd_url, "compact", revision]
        subprocess.run(command, check=True, capture_output=True)


def kubeconfig_of(server, credentials, namespace=None):
    context = {"cluster": "lab", "user": "lab", **({"namespace": namespace} if namespace else {})}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": CONTEXT,
        "clusters": [{"name": "lab", "cluster": server}],
        "users": [{"name": "lab", "user": credentials}],
        "contexts": [{"name": CONTEXT, "context": context}],
    }


def _path_of(obj):
    version, namespace = obj["apiVersion"], obj["metadata"].get("namespace")
    group = "/api/v1" if version == "v1" else f"/apis/{version}"
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"{group}{scope}/{plural_of(obj['kind'])}/{obj['metadata']['name']}"
