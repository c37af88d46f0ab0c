book: {target: cost, features: [age, area], exposure: exposure}
split: {cross_fit: false}
calibration: {levels: [0.95]}
