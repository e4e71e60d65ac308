import os

# Before NumPy loads: BLAS threads that spin beside another test worker slow both many times over.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import optuna
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
optuna.logging.set_verbosity(optuna.logging.ERROR)
