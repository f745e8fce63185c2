"""Compiles neural networks with nncc, and calls them. The manual's page is docs/python.md."""

from nncc._native import Call, CompileError, Error
from nncc.argument import Argument
from nncc.device import DeviceArray
from nncc.model import Model, compile, kernels, load
from nncc.pytorch import from_torch

__all__ = [
    "Argument",
    "Call",
    "CompileError",
    "DeviceArray",
    "Error",
    "Model",
    "compile",
    "from_torch",
    "kernels",
    "load",
]
