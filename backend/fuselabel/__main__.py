from fuselabel.cli.main import main

main()
