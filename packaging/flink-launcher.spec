# packaging/build stages the files, and defines the launcher_* macros.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
%global _build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
# Older hosts cannot unpack zstd.
%global _binary_payload w9.gzdio

Name: flink-launcher
Version: %{launcher_version}
Release: 1
Summary: %{launcher_summary}
License: Apache-2.0
AutoReqProv: no

%description
%{launcher_description}

%install
cp -a %{_sourcedir}/usr %{buildroot}/

%post -f %{_sourcedir}/after-change.sh

%postun -f %{_sourcedir}/after-change.sh

%files
%defattr(-,root,root)
/usr/bin/flink-launcher
/usr/lib/systemd/system/flink-*.service
/usr/lib/sysusers.d/flink-launcher.conf
/usr/share/bash-completion/completions/flink-launcher
/usr/share/fish/vendor_completions.d/flink-launcher.fish
/usr/share/zsh/site-functions/_flink-launcher
%doc /usr/share/doc/flink-launcher
%doc /usr/share/man/man1/flink-launcher*.1.gz
