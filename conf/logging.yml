version: 1
disable_existing_loggers: false

handlers:
  console: {class: logging.StreamHandler, stream: "ext://sys.stdout"}

loggers:
  covermap: {level: INFO}
  kedro: {level: WARNING}                 # INFO names every load and save
  kedro.runner: {level: ERROR}            # it would advise resuming from a failed run's files
  kedro.pipeline.node: {level: CRITICAL}  # the command reports the error, once
  kedro_viz: {level: ERROR}               # its hooks complain in any folder but a checkout

root:
  handlers: [console]
