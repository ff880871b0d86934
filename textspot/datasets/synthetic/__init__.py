"""Rendered scenes and words, with exact labels."""

from textspot.datasets.synthetic.kit import Kit
from textspot.datasets.synthetic.scenes import RenderedScene, SceneStyle, render_scene

__all__ = ["Kit", "RenderedScene", "SceneStyle", "render_scene"]
