global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# Docker's DNS gives one address for each replica of a service. `make up` puts its own processes in their place.
scrape_configs:
  - job_name: gear
    dns_sd_configs: [{names: [gear], type: A, port: 9151, refresh_interval: 10s}]
  - job_name: trajectory
    dns_sd_configs: [{names: [trajectory], type: A, port: 9152, refresh_interval: 10s}]
  - job_name: ais
    dns_sd_configs: [{names: [ais], type: A, port: 9153, refresh_interval: 10s}]
  - job_name: sink
    dns_sd_configs: [{names: [sink], type: A, port: 9154, refresh_interval: 10s}]
