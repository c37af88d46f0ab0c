# Put what differs in conf/<environment>/globals.yml, or give it with --params.
book_path: null     # CSV, Parquet or Excel; null is the simulated motor book
quotes_path: null   # new policies, for the quote pipeline
outcomes_path: null # policies with their outcomes, for the monitor pipeline
data_dir: data      # where every output goes
