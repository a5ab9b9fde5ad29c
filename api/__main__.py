from categorylab.experiment_server.cli import main

main(prog_name="categorylab")
