# Add `-f deploy/compose.gpu.yml` to put the worker on the first NVIDIA card. docs/guide/operations.md covers more cards.
services:
  worker:
    image: tutee-worker:cuda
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
              device_ids: ["0"]
              capabilities: [gpu]
