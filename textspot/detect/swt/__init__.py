"""Text from strokes of even width (Epshtein et al. 2010; Ikica 2013)."""

from textspot.detect.swt.polarity import text_polarity
from textspot.detect.swt.transform import StrokeParameters, stroke_width, stroke_widths

__all__ = ["StrokeParameters", "stroke_width", "stroke_widths", "text_polarity"]
