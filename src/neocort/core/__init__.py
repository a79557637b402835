"""What every model stands on: SDRs, the model contract, the model file and the compiler."""
