"""Run category-learning experiments, and analyse them. Use as `import categorylab as cl`.

The public names are listed in `__init__.pyi`. Each is loaded on first use, so that serving
participants loads no analysis library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
