# Grafana fills in the variables from its environment.
apiVersion: 1

datasources:
  - name: Leadline metrics
    uid: leadline-prometheus
    type: prometheus
    access: proxy
    url: $PROMETHEUS_URL
    isDefault: true
    jsonData:
      timeInterval: 15s

  - name: Leadline store
    uid: leadline-postgres
    type: grafana-postgresql-datasource
    access: proxy
    url: $DATABASE_ADDRESS
    user: grafana
    jsonData:
      database: leadline
      sslmode: disable
      postgresVersion: 1500
      maxOpenConns: 10
    secureJsonData:
      password: $GF_READER_PASSWORD
