# One L4 trains, and spot L4s play.
spec:
  selfPlay:
    accelerator: {type: gpu, model: nvidia-l4, spot: true}
  training:
    accelerators: [{type: gpu, model: nvidia-l4}]
