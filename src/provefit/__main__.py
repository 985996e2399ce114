from provefit._cli import main

main(prog_name="provefit")
