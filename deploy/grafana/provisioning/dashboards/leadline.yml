apiVersion: 1

providers:
  - name: leadline
    folder: Leadline
    type: file
    options:
      path: $DASHBOARDS_DIR
