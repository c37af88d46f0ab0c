"""Who is mispriced, what it costs, and whether to switch models."""

from covermap.pricing.review import PriceReview, review_prices

__all__ = ["PriceReview", "review_prices"]
