"""Rendered scenes and words, with exact labels."""

from textspot.datasets.synthetic.assets import Assets
from textspot.datasets.synthetic.scene_content import SceneStyle
from textspot.datasets.synthetic.scenes import RenderedScene, render_scene

__all__ = ["Assets", "RenderedScene", "SceneStyle", "render_scene"]
