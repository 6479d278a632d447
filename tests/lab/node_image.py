"""The only images the node has: busybox, under two tags."""

import hashlib
import io
import json
import platform
import tarfile

IMAGE, NEXT_IMAGE = "localhost/box:1", "localhost/box:2"
APPLETS = ("sh", "sleep", "httpd", "wget", "touch", "rm", "cat", "date")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def image_archive(busybox):
    """Both images, as `docker save` would write them."""
    layer = _tar({"bin/busybox": busybox.read_bytes()}, folders=("bin", "tmp", "www"), applets=APPLETS)
    files, manifest = {"layer.tar": layer}, []
    for number, image in enumerate((IMAGE, NEXT_IMAGE), 1):
        config = {
            "architecture": ARCHITECTURES.get(platform.machine(), platform.machine()),
            "os": "linux",
            "config": {
                # With equal digests, a pod's status could name either tag.
                "Env": ["PATH=/bin", f"VERSION={number}"],
                # The image also stands in for `pause`.
                "Cmd": ["sh", "-c", "trap exit TERM; sleep 999999 & wait"],
            },
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
        }
        files[f"{number}.json"] = json.dumps(config).encode()
        manifest.append({"Config": f"{number}.json", "RepoTags": [image], "Layers": ["layer.tar"]})
    return _tar({**files, "manifest.json": json.dumps(manifest).encode()})


def _tar(files, folders=(), applets=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name in folders:
            archive.addfile(_entry(name, type=tarfile.DIRTYPE))
        for name, data in files.items():
            archive.addfile(_entry(name, size=len(data)), io.BytesIO(data))
        for name in applets:
            archive.addfile(_entry(f"bin/{name}", type=tarfile.SYMTYPE, linkname="busybox"))
    return buffer.getvalue()


def _entry(name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in {"mode": 0o755, **fields}.items():
        setattr(entry, field, value)
    return entry
