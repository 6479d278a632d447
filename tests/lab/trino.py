"""A real Trino whose Hive connector keeps its tables in local files."""

from tests.lab.programs import program
from tests.lab.servers import Server, free_ports
from tests.support import write


class Trino(Server):
    def __init__(self, folder):
        home, port = program("trino-server").parents[1], free_ports(1)[0]
        [server] = {path.parents[1] for path in home.glob("**/lib/*trino-main*.jar")}
        self.url = f"http://127.0.0.1:{port}"
        (folder / "plugin").mkdir(parents=True)
        (folder / "plugin" / "hive").symlink_to(server / "plugin" / "hive")
        config = f"""
            coordinator=true
            http-server.http.port={port}
            discovery.uri={self.url}
            node.environment=lab
            node.internal-address=127.0.0.1
            node.bind-ip=127.0.0.1
            plugin.dir={folder / "plugin"}
        """
        hive = f"""
            connector.name=hive
            hive.metastore=file
            hive.metastore.catalog.dir=file://{folder / "metastore"}
        """
        write(folder, {"etc/config.properties": config, "etc/catalog/hive.properties": hive})
        java = [next(home.glob("**/jvm/bin/java")), "-Xmx2G", "-Djdk.attach.allowAttachSelf=true"]
        command = [
            *java,
            "-cp",
            f"{server}/lib/*",
            "-Dconfig=etc/config.properties",
            "io.trino.server.TrinoServer",
        ]
        super().__init__(command, ready_url=f"{self.url}/v1/info", log=folder / "trino.log", cwd=folder)

    def _answers(self):
        return super()._answers() and not self._session.get(self.ready_url, timeout=30).json()["starting"]

    def rows(self, statement):
        headers, rows = {"X-Trino-User": "lab", "X-Trino-Catalog": "hive"}, []
        page = self._session.post(f"{self.url}/v1/statement", data=statement.encode(), headers=headers).json()
        while True:
            assert "error" not in page, f"{page['error']['message']}: {statement}"
            rows += page.get("data", [])
            if "nextUri" not in page:
                return rows
            page = self._session.get(page["nextUri"], headers=headers).json()
