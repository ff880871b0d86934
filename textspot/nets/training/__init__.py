"""Training examples, augmentation, the trainer, quantization and ONNX export."""
