"""Rendered scenes and words, with exact labels."""

from textspot.datasets.synthetic.kit import Kit
from textspot.datasets.synthetic.scenes import RenderedScene, render_scene
from textspot.datasets.synthetic.wording import SceneStyle

__all__ = ["Kit", "RenderedScene", "SceneStyle", "render_scene"]
