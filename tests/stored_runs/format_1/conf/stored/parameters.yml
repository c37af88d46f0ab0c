book: {target: cost, features: [age, area], exposure: exposure}
calibration: {levels: [0.95]}
