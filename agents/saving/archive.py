"""The container of an agent file: a zip of one JSON document, arrays, and their digest."""

import hashlib
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from combgym.io.atomic import replacing

FORMAT, VERSION = "combgym-agent", 3
MAX_BYTES = 1_000_000_000

_DOCUMENT, _DIGEST = "agent.json", "sha256"


def write(path: Path, document: dict[str, Any], arrays: list[np.ndarray]) -> None:
    """Replace `path` in one step, so that a crash leaves the old file or the new one."""
    header = {"format": FORMAT, "version": VERSION}
    members = {_DOCUMENT: json.dumps(header | document, allow_nan=False).encode()}
    for number, array in enumerate(arrays):
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"{number}.npy"] = buffer.getvalue()
    members[_DIGEST] = _digest(members)
    if sum(map(len, members.values())) > MAX_BYTES:
        raise _too_large(path)
    try:
        with replacing(path, fsync=True) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def read(path: Path) -> tuple[dict[str, Any], list[np.ndarray]]:
    """The document and the arrays of a file that is whole, and of a version that is known."""
    if not path.is_file():
        raise ValueError(f"There is no file {str(path)!r}. Give the path that `save` was given.")
    members = _members(path)
    try:
        document = json.loads(members[_DOCUMENT])
        version = document["version"] if document["format"] == FORMAT else None
    except (KeyError, TypeError, ValueError, RecursionError):
        version = None
    if type(version) is not int or version < 1:
        raise ValueError(f"{path} is not an agent file. Give one that `agent.save` wrote.")
    if version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than the {VERSION} that this combgym "
            "reads. Upgrade combgym."
        )
    if members.pop(_DIGEST, None) != _digest(members):
        raise damaged(path, "its checksum does not match")
    try:
        contents = [members[f"{number}.npy"] for number in range(len(members) - 1)]
        return document, [
            np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
            for content in contents
        ]
    except (KeyError, ValueError, MemoryError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, reason: object) -> ValueError:
    return ValueError(f"{path} is damaged or is not an agent file: {reason}. Use an earlier copy.")


def _members(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) <= MAX_BYTES:
                return {m.filename: archive.open(m).read(m.file_size) for m in archive.infolist()}
    except Exception as error:  # zipfile lets through whatever a damaged file provokes
        raise damaged(path, f"{error!s:.80}") from None
    raise damaged(path, f"it would unpack to more than the limit of {MAX_BYTES // 10**6:,} MB")


def _too_large(path: Path) -> ValueError:
    return ValueError(
        f"{path} holds more than {MAX_BYTES // 10**6:,} MB, the limit for an agent file. "
        "Keep the observations instead, and replay them into a new agent."
    )


def _digest(members: dict[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(hashlib.sha256(members[name]).digest())
    return digest.hexdigest().encode()
