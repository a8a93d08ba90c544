# Replicas of one service all land on one card, so each further card gets a service like this one.
services:
  worker-gpu1:
    extends:
      file: compose.yml
      service: worker
    build:
      args:
        TORCH: cuda
    environment:
      TUTEE_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["1"]
              capabilities: [gpu]
