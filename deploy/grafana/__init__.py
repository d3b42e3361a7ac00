"""The dashboards as code. `make dashboards` writes them to dashboards/, where Grafana reads them."""
