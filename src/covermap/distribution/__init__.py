"""The law of an outcome y, given the features x and the prediction."""
