from functionz.cli.app import main

main()
