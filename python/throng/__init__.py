"""Draws millions of copies of real meshes on any GPU, with no window: arrays in, labelled pictures out.

>>> scene = Scene(Camera.look_at((0, 12, 30), (0, 4, 0)))
>>> scene.place("wood", Model.builtin("tree"), Batch([[-8, 0, 0], [0, 0, -6], [8, 0, 0]], yaw=[0, 1, 2]))
<Thing 'wood': <Model 'tree'...> at <Batch of 3>>
>>> picture = Renderer(320, 180).render(scene, depth=True, ids=True)
>>> picture.color.shape
(180, 320, 3)

The world is in metres, right-handed, with Y up. `fov` is in degrees, and every other angle is in radians.
Floats are linear colours; bytes and "#rrggbb" are sRGB. `colour` works wherever `color` does.
"""

from . import _native
from ._native import DeviceError, NoAdapterError, Pose
from .air import Environment, Fog, Sky, Wind
from .batch import Batch, Instance
from .camera import Camera
from .dataset import write_dataset
from .diagnosis import Adapter, adapters, diagnose
from .light import Light, Rig, Sun
from .material import Map, Material
from .model import Model
from .notes import NotDrawnWarning, Note, NoteWarning
from .picture import Picture, Report, save_coco
from .playback import Playback
from .renderer import Renderer
from .rules import Scatter, Socket
from .scene import Hit, Scene
from .settings import Settings
from .shader import Shader
from .texture import Texture
from .thing import Thing

__version__ = _native.VERSION

__all__ = [
    "Adapter",
    "Batch",
    "Camera",
    "DeviceError",
    "Environment",
    "Fog",
    "Hit",
    "Instance",
    "Light",
    "Map",
    "Material",
    "Model",
    "NoAdapterError",
    "NotDrawnWarning",
    "Note",
    "NoteWarning",
    "Picture",
    "Playback",
    "Pose",
    "Renderer",
    "Report",
    "Rig",
    "Scatter",
    "Scene",
    "Settings",
    "Shader",
    "Sky",
    "Socket",
    "Sun",
    "Texture",
    "Thing",
    "Wind",
    "adapters",
    "diagnose",
    "save_coco",
    "write_dataset",
]
