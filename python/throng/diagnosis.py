"""What this machine has to draw with."""

import ctypes
import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from . import _native

_VARIABLES = ["WGPU_BACKEND", "VK_DRIVER_FILES", "VK_ICD_FILENAMES", "NVIDIA_DRIVER_CAPABILITIES"]
_DRIVER_FOLDERS = ["/usr/share", "/usr/local/share", "/etc", "/usr/local/nvidia/share"]


@dataclass(frozen=True)
class Adapter:
    """A GPU, or a driver that draws on the CPU.

    Attributes:
        index, name: Either chooses it, as a `Renderer`'s `adapter`.
        backend: "vulkan", "metal", "dx12" or "gl".
        type: "DiscreteGpu", "IntegratedGpu", "VirtualGpu", "Cpu" or "Other".
        driver: Its driver's name and version.
        pci_bus_id: Where it is plugged in, if its driver says.
    """

    index: int
    name: str
    backend: str
    type: str
    driver: str
    pci_bus_id: str


def adapters() -> list[Adapter]:
    """This machine's adapters, the likely fastest first."""
    return [Adapter(**adapter) for adapter in _native.adapters()]


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _about_linux(found: list[Adapter]) -> list[str]:
    drivers = [
        str(file)
        for folder in _DRIVER_FOLDERS
        for file in sorted(Path(folder, "vulkan/icd.d").glob("*.json"))
    ]
    has_loader = _loads("libvulkan.so.1")
    lines = [
        f"Vulkan loader: {'found' if has_loader else 'missing'}",
        f"Vulkan drivers: {', '.join(drivers) or 'none'}",
    ]
    if not has_loader:
        lines.append("Install the Vulkan loader: apt-get install libvulkan1")
    if Path("/dev/nvidiactl").exists() and not any(
        "nvidia" in it.driver.lower() and it.backend == "vulkan" for it in found
    ):
        lines.append(
            "There is an NVIDIA card, but its Vulkan driver did not answer. That needs libegl1 and libglvnd0, and in a "
            "container, NVIDIA_DRIVER_CAPABILITIES=all"
        )
    elif not found:
        lines.append(
            "Install your GPU's Vulkan driver, or one for the CPU: apt-get install mesa-vulkan-drivers"
        )
    return lines


def diagnose(file: TextIO | None = None) -> None:
    """Prints the adapters and drivers that were found, and what to install if there is no GPU among them."""
    lines = [f"Throng {_native.VERSION}, Python {platform.python_version()}, {platform.platform()}"]
    try:
        found = adapters()
    except _native.DeviceError as error:
        print(*lines, error, sep="\n", file=file)
        return
    lines += [f"Adapter {it.index}: {it.name} [{it.backend}, {it.type}] {it.driver}" for it in found]
    if all(it.type == "Cpu" for it in found):
        lines.append(
            "No GPU was found: pictures are drawn on the CPU, slowly" if found else "No adapter was found"
        )
    lines += [f"{name}={os.environ[name]}" for name in _VARIABLES if name in os.environ]
    print(*lines, *(_about_linux(found) if sys.platform == "linux" else []), sep="\n", file=file)
