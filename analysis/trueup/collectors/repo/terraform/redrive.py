"""The dead-letter policies of the SQS queues and Pub/Sub subscriptions that Terraform declares."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.terraform.modules import ATTACHMENT, WANTED, Module, Policy, computed
from trueup.decoding import as_utf8, text_of
from trueup.parsers.hcl import HclError, read_hcl
from trueup.tables.streams import RedrivePolicy

MAX_FILE_BYTES = 2 * 2**20
_NOT_OURS = re.compile(r"(?:^|/)(?:\.terraform|\.terragrunt-cache|vendor)/")


def find_redrive_policies(checkout: Checkout, layout: Layout, repo: str) -> Iterator[RedrivePolicy]:
    folders = defaultdict(list)
    for path in checkout.paths:
        if path.endswith((".tf", ".tf.json")) and not _NOT_OURS.search(path):
            folders[posixpath.dirname(path)].append(path)
    modules = {
        folder: _read_module(checkout, paths)
        for folder, paths in folders.items()
        if not layout.is_test(folder) and not layout.is_example(folder)
    }
    any_attaches = any(module.attaches_elsewhere for module in modules.values())
    for folder, module in modules.items():
        for path, block in module.blocks:
            for broker, address, found in module.policies(block):
                if found.policy == "absent" and broker == "sqs":
                    if module.attaches_elsewhere or (any_attaches and address in module.exported):
                        found = computed(f"{ATTACHMENT}.queue_url")
                    elif module.unread:
                        found = Policy("unknown", doubt=f"{module.unread[0]}, and may attach a policy")
                yield RedrivePolicy(
                    env=layout.env_of(path, is_file=True),
                    side="declared",
                    broker=broker,
                    subject=posixpath.join(repo, folder, address),
                    repo=repo,
                    path=path,
                    line=block.line,
                    **vars(found),
                )


def _read_module(checkout: Checkout, paths: list[str]) -> Module:
    files, unread = {}, []
    for path in paths:
        try:
            files[path] = as_utf8(checkout.read(path))
        except Unreadable as error:
            unread.append(str(error))
    blocks = []
    for path, data in files.items() if any(map(WANTED.search, files.values())) else ():
        if path.endswith((".json", "/override.tf", "_override.tf")) or len(data) > MAX_FILE_BYTES:
            unread.append(f"{path} is not read")
            continue
        try:
            blocks += [(path, block) for block in read_hcl(text_of(data)).blocks]
        except HclError as error:
            # The reader of constants lists the file as unread.
            unread.append(f"{path} is not read ({error})")
    return Module(blocks, unread)
