#!/bin/sh
exec "${BUILD:-build}/tests/onnx/models"
