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

cvi_assessment:
  estimator: default   # or lightgbm_isotonic

cc_select:
  n_splits: 5
  under_weight: 1.0    # above 1, under-coverage counts for more than over-coverage

compute:
  cores: null            # null is all of them
  dask_scheduler: null   # the address of a Dask scheduler
  quote_batch_rows: 100000

refresh_id: null               # the refresh that a partial run or a quote builds on; null is the latest
fail_if_under_covered: false   # exit with status 3 on that verdict, after everything is saved
