from eventnest.app.cli.main import main

main(prog_name="eventnest")
