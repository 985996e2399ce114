"""The theory of data dependent classes, as experiments.

"The paper" is Cannon, Ettinger, Hush and Scovel, *Machine Learning with Data Dependent Hypothesis
Classes* (JMLR 2, 2002); "the lecture" is Nowak, *Applications of VC Bound* (Connexions m16262).
"""

import lazy_loader

# The names are listed in __init__.pyi. Each is loaded on first use, since most of them load Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
