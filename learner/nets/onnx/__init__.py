"""The networks as ONNX graphs: their twins, their export, and the back ends that run them."""
