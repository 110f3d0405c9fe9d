"""Opens ONNX Runtime as every back end needs it."""

import os

# ONNX Runtime sends telemetry unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # An actor has one core; more cores mean more actors.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Nearly every batch has a new size, so a memory plan per size would only pile up.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
