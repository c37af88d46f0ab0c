# The defaults. Put what differs in conf/<environment>/parameters.yml; see docs/settings.md.
alpha: 0.1   # intervals aim to cover 1 - alpha
gamma: 0.1   # coverage within this share of its target is tolerated
seed: 0

book: {}     # the columns of your book; see docs/your-book.md
split: {}    # training, calibration and test rows; see docs/your-book.md

calibration:
  methods: null        # a list of names; null is every method that suits the target
  method_modules: []   # Python modules that register methods of your own
  power: null          # Tweedie power; null follows the kind of target
  side: both           # or upper, for upper bounds alone
  levels: []           # further coverage levels, such as [0.95, 0.995]
  mondrian_by: []      # columns that define mondrian's groups; none is bands of prediction
  trend: auto          # or none, or a yearly growth such as 0.08; it needs book.date

cvi_assessment:
  estimator: default   # or lightgbm_isotonic

cc_select:
  n_splits: 5
  under_weight: 1.0    # above 1, under-coverage counts for more than over-coverage

local_comparison:
  loss: null                # squared, absolute, poisson, gamma or tweedie; null follows the kind of target
  power: 1.5                # of the tweedie loss
  score: gap                # or log_ratio, standardised
  localiser: boosted        # or knn, kernel
  k: null                   # neighbours for knn and kernel; null is the square root of the rows
  bandwidth: null           # of the kernel; null follows k
  family_alpha: 0.05        # the chance allowed that any segment names a wrong expected winner
  seeds: 3                  # splits of the pool behind the maps' selection frequency
  map_by: []                # two columns to map by; none is longitude and latitude, or the most telling two
  bias_variance_refits: 0   # refits for the bias and variance split, such as 20; 0 skips it

price_review:
  cap: null            # on each policy's outcome; null is the 99th percentile of claims, .inf is none
  family_alpha: 0.05   # the chance allowed that any segment is wrongly called mispriced

quote:
  as_at: null           # the date of a policy that has none; null is half a year after the book's last
  quantiles: []         # further columns for each policy, such as [0.99]
  amounts: []           # likewise: the chance of passing each, and the expected excess over it
  total_quantiles: [0.05, 0.5, 0.95, 0.995]
  total_amounts: []     # the chance that a total passes each
  loss_ratios: [1.0]    # likewise, where the file has book.premium

monitor:
  outcomes_are_final: false   # if true, low outcomes are judged, and not taken for immature
  immature_from: null         # leave out the policies from this date on

compute:
  cores: null            # null is all of them
  dask_scheduler: null   # the address of a Dask scheduler
  quote_batch_rows: 100000

refresh_id: null               # the refresh that a partial run or a quote builds on; null is the latest
fail_if_under_covered: false   # exit with status 3 on that verdict or a breach, after everything is saved
