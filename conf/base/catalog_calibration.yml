fitted_methods:
  type: covermap.runs.datasets.FittedDataset
  filepath: ${globals:data_dir}/02_calibration/fitted_methods.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

methods_left_out:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/02_calibration/methods_left_out.parquet
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

calibrated_methods:
  type: covermap.runs.datasets.FittedDataset
  filepath: ${globals:data_dir}/02_calibration/calibrated_methods.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

calibration_notes:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/02_calibration/calibration_notes.json
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

intervals:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/02_calibration/intervals.parquet
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

intervals_at_further_levels:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/02_calibration/intervals_at_further_levels.parquet
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

interval_summary:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/02_calibration/interval_summary.parquet
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}
