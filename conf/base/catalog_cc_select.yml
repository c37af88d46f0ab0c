ranking:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/04_selection/ranking.parquet
  versioned: true
  metadata: {kedro-viz: {layer: selection}}

ranking_splits:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/04_selection/ranking_splits.parquet
  versioned: true
  metadata: {kedro-viz: {layer: selection}}

selection:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/04_selection/selection.json
  versioned: true
  metadata: {kedro-viz: {layer: selection}}

chosen_predictor:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/04_selection/chosen_predictor.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: selection}}
