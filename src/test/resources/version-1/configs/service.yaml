# A service that other hosts drive, with a token. Copy it to /etc/efatx/efatx.yaml.
http:
  listen: "0.0.0.0:8080"
  tokenFile: /etc/efatx/token

# Narrow these to the subnet of the peers.
allowedRemotes: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 127.0.0.0/8]
allowedSenders: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 127.0.0.0/8]
