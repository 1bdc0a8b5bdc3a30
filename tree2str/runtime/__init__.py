"""What every layer stands on: kernels, errors, arrays, workers."""
