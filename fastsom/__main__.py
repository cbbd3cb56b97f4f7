from fastsom.cli import main

main(prog_name="fastsom")
