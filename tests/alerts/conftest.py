from tests.prometheus.fixtures import proxy, shop, stub

__all__ = ["proxy", "shop", "stub"]
