quoting_predictor:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/05_forecast/quoting_predictor.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: forecast}}

distribution_model:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/05_forecast/distribution_model.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: forecast}}

totals_model:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/05_forecast/totals_model.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: forecast}}

totals_backtest:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_forecast/totals_backtest.parquet
  versioned: true
  metadata: {kedro-viz: {layer: forecast}}

period_backtest:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_forecast/period_backtest.parquet
  versioned: true
  metadata: {kedro-viz: {layer: forecast}}
