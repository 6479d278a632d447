"""A tiny repository, and a check of the user's own over it."""

from tests.support import write


def deployment(name, replicas):
    return f"""
        apiVersion: apps/v1
        kind: Deployment
        metadata: {{name: {name}, namespace: shop}}
        spec:
          replicas: {replicas}
          template:
            spec:
              containers: [{{name: app, image: "app:1"}}]
    """


REPLICAS_CHECK = """
    /*
    title: A workload has one replica
    needs: [repo]
    params: {least: 2}
    message: "has {replicas}, needs {least}"
    confirm: grep -n replicas {path}
    */
    SELECT env, name AS subject, replicas, repo, path, line,
        CASE WHEN replicas < $least THEN 'fail' WHEN replicas >= $least THEN 'pass' END AS verdict
    FROM workloads
"""


def platform(folder, config="", **replicas):
    files = {f"repo/{name}.yaml": deployment(name, count) for name, count in replicas.items()}
    write(folder, {**files, "mine/team/replicas.sql": REPLICAS_CHECK})
    (folder / "trueup.toml").write_text(f'checks = "mine"\n{config}')
