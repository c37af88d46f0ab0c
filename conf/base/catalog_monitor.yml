outcomes:
  type: covermap.project.sources.PoliciesDataset
  filepath: ${globals:outcomes_path}
  metadata: {kedro-viz: {layer: inputs}}

monitoring:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/09_monitoring/monitoring.json
  versioned: true
  metadata: {kedro-viz: {layer: monitoring}}

monitor_by_month:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/09_monitoring/monitor_by_month.parquet
  versioned: true
  metadata: {kedro-viz: {layer: monitoring}}

monitor_by_segment:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/09_monitoring/monitor_by_segment.parquet
  versioned: true
  metadata: {kedro-viz: {layer: monitoring}}

monitor_page:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/09_monitoring/monitor_page.html
  versioned: true
  metadata: {kedro-viz: {layer: monitoring}}
